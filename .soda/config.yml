send_anonymous_usage_stats: false
user_cookie_id: none  # Without one, Soda writes a file of its own in the home folder.
user_cookie_id: none  # Without one, Soda writes a settings file of its own.
