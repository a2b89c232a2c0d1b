# Soda's settings inside prata's own process. With both keys present, Soda writes no file of its own.
send_anonymous_usage_stats: false
user_cookie_id: none
