"""Signing in, one-time links, and one's own account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from medlabel.errors import UserError
from medlabel.site.accounts.forms import AccountForm, PasswordChangeForm, SignInForm, TokenForm
from medlabel.site.accounts.join import accept_invitation, check_password, needs_sign_in, set_password, set_up_account
from medlabel.site.accounts.links import find_link, has_owner
from medlabel.site.accounts.models import Link, Token
from medlabel.site.accounts.tokens import make_token

sign_in = LoginView.as_view(
    template_name="accounts/login.html", form_class=SignInForm, extra_context={"has_owner": has_owner}
)


def use_link(request: Any, secret: str) -> HttpResponse:
    link = find_link(secret)
    if link is None:
        return render(request, "accounts/dead_link.html", status=404)
    if link.project and request.user.is_authenticated:
        if request.method != "POST":
            return render(request, "accounts/link.html", {"link": link})
        accept_invitation(link, request.user)
        return _welcome(request, link)
    if needs_sign_in(link):
        return redirect_to_login(request.path)
    form = AccountForm(request.POST or None, link.name)
    if form.is_valid():
        try:
            user = set_up_account(link, form.cleaned_data["name"], form.cleaned_data["password1"])
        except UserError as error:
            form.add_error("name", str(error))
        else:
            login(request, user, "django.contrib.auth.backends.ModelBackend")
            return _welcome(request, link)
    return render(request, "accounts/link.html", {"link": link, "form": form})


def _welcome(request: Any, link: Link) -> HttpResponse:
    messages.success(request, f"You are signed in as {request.user.username}.")
    return redirect("project", link.project.slug) if link.project else redirect("projects")


@login_required
def password(request: Any) -> HttpResponse:
    form = PasswordChangeForm(request.POST or None)
    if form.is_valid():
        check_password(request, request.user, form.cleaned_data["old_password"])
        set_password(request.user, form.cleaned_data["password1"])
        update_session_auth_hash(request, request.user)
        messages.success(request, "Your password is changed.")
        return redirect("password")
    return render(request, "accounts/password.html", {"form": form})


@login_required
def tokens(request: Any) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        form, secret = TokenForm(), make_token(request.user, form.cleaned_data["name"])[1]
    return render(
        request, "accounts/tokens.html", {"form": form, "secret": secret, "tokens": request.user.tokens.all()}
    )


@login_required
@require_POST
def revoke_token(request: Any, pk: int) -> HttpResponse:
    get_object_or_404(Token, user=request.user, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
