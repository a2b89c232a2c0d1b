send_anonymous_usage_stats: false
user_cookie_id: none  # Without one, Soda writes a settings file of its own.
