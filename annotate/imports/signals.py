from django.dispatch import Signal

# Sent with `project_id` when an import of posts is to be undone. A receiver that stores people's decisions on posts
# returns a queryset of those posts' ids, such as `rows.values("post")`. Those posts stay.
seeking_work = Signal()

# Sent likewise. A receiver returns the set of the posts from which its samples were drawn. Those stay too: a sample
# would no longer be random if it stayed while the posts around it went.
seeking_frames = Signal()

# Sent with `project` and `columns` in the transaction that drops those from every post. Receivers drop their copies.
dropping_columns = Signal()
