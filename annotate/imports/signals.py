from django.dispatch import Signal

# Sent with `project_id` when an import of posts is to be undone. A receiver that stores people's decisions on posts
# returns a queryset of those posts' ids, such as `rows.values("post")`. Those posts stay.
seeking_work = Signal()
