"""What the apps above are asked before something is erased, undone or deleted."""

from django.dispatch import Signal

# Sent with `project` and `post` in the transaction that erases the post, just before its row goes and after the
# project's jobs are cancelled. Receivers drop whatever could hold its words and has no foreign key to it.
erasing_post = Signal()

# Sent with `project_id` before a post is erased. A receiver returns the names in its tables that may be a post's words.
seeking_names = Signal()

# Sent with `project` and `phrases`, normalised, once an erasure has removed the last posts that had them.
erasing_phrases = Signal()

# Sent with `project` and `code` before a class is deleted. A receiver that keeps people's labels of it returns True.
deleting_class = Signal()

# Sent likewise once nothing stands against that, in the same transaction. Receivers drop what a model said of it.
class_deleted = Signal()

# Sent with `project_id` when an import of posts is to be undone. A receiver that stores people's decisions on posts
# returns a queryset of those posts' ids, such as `rows.values("post")`. Those posts stay.
seeking_work = Signal()

# Sent likewise. A receiver returns the set of the posts from which its samples were drawn. Those stay too: a sample
# would no longer be random if it stayed while the posts around it went.
seeking_frames = Signal()

# Sent with `project` and `columns` in the transaction that drops those from every post. Receivers drop their copies.
dropping_columns = Signal()
