from django.urls import path

from annotate.posts import api as endpoints
from annotate.posts import views

pages = [
    path("posts/", views.posts, name="posts"),
    path("posts/<int:pk>/details/", views.details, name="post-details"),
]
api = [
    path("posts/", endpoints.Posts.as_view(), name="api-posts"),
    path("posts/<int:pk>/", endpoints.PostDetail.as_view(), name="api-post"),
    path("progress/", endpoints.Progress.as_view(), name="api-progress"),
]
