from django.contrib.auth.views import LogoutView
from django.urls import path

from medlabel.site.accounts import api as endpoints
from medlabel.site.accounts import member_views, views

site = [
    path("login/", views.sign_in, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("link/<slug:secret>/", views.use_link, name="link"),
    path("account/password/", views.password, name="password"),
    path("account/tokens/", views.tokens, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="token-revoke"),
    path("api/account/password/", endpoints.Password.as_view(), name="api-password"),
    path("api/account/tokens/", endpoints.Tokens.as_view(), name="api-tokens"),
    path("api/account/tokens/<int:pk>/", endpoints.TokenDetail.as_view(), name="api-token"),
]
pages = [
    path("settings/members/", member_views.members, name="members"),
    path("settings/members/<int:pk>/role/", member_views.role, name="member-role"),
    path("settings/members/<int:pk>/remove/", member_views.remove, name="member-remove"),
    path("settings/members/<int:pk>/password-link/", member_views.new_password_link, name="member-password-link"),
    path("settings/invitations/<int:pk>/withdraw/", member_views.withdraw, name="invitation-withdraw"),
]
api = [
    path("members/", endpoints.Members.as_view(), name="api-members"),
    path("members/<int:pk>/", endpoints.MemberDetail.as_view(), name="api-member"),
    path("members/<int:pk>/password-link/", endpoints.PasswordLink.as_view(), name="api-member-password-link"),
    path("invitations/", endpoints.Invitations.as_view(), name="api-invitations"),
    path("invitations/<int:pk>/", endpoints.InvitationDetail.as_view(), name="api-invitation"),
]
