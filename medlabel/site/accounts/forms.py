from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, SetPasswordMixin, UsernameField

from annotate.models import Role
from medlabel.site.accounts.members import MAX_LENGTH, find_account


class SignInForm(AuthenticationForm):
    username = UsernameField(label="Name", widget=forms.TextInput(attrs={"autofocus": True}))
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "That name and password do not match."}

    def clean_username(self) -> str:
        account = find_account(self.cleaned_data["username"])
        return account.username if account else self.cleaned_data["username"]


class NewPasswordForm(SetPasswordMixin, forms.Form):
    password1, password2 = SetPasswordMixin.create_password_fields("New password", "The same again")
    password1.help_text, password2.help_text = "At least 8 characters, and not a common one.", ""
    field_order = ["name", "old_password"]

    def clean(self) -> None:
        self.validate_passwords()
        self.validate_password_for_user(None)


class AccountForm(NewPasswordForm):
    name = UsernameField(max_length=MAX_LENGTH, help_text="Your team sees it beside your labels.")

    def __init__(self, data: Any, name: str) -> None:
        super().__init__(data, initial={"name": name})
        self.fields["name"].disabled = bool(name)


class PasswordChangeForm(NewPasswordForm):
    old_password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, label="What it is for")


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int)


class InvitationForm(RoleForm):
    name = forms.CharField(max_length=MAX_LENGTH, required=False, label="Name, if any")
