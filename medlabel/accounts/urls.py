from django.contrib.auth.views import LogoutView
from django.urls import path

from medlabel.accounts import views

site = [
    path("login/", views.sign_in, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("link/<slug:secret>/", views.use_link, name="link"),
    path("account/password/", views.password, name="password"),
    path("account/tokens/", views.tokens, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="token-revoke"),
]
