from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, SetPasswordMixin, UsernameField

from medlabel.accounts.names import MAX_LENGTH, find_account


class SignInForm(AuthenticationForm):
    username = UsernameField(label="Name", widget=forms.TextInput(attrs={"autofocus": True}))
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "That name and password do not match."}

    def clean_username(self) -> str:
        account = find_account(self.cleaned_data["username"])
        return account.username if account else self.cleaned_data["username"]


class AccountForm(SetPasswordMixin, forms.Form):
    name = UsernameField(max_length=MAX_LENGTH, help_text="Your team sees it beside your labels.")
    password1, password2 = SetPasswordMixin.create_password_fields(label2="Password again")

    def __init__(self, data: Any, name: str) -> None:
        super().__init__(data, initial={"name": name})
        self.fields["name"].disabled = bool(name)
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["password2"].help_text = ""

    def clean(self) -> None:
        self.validate_passwords()
        self.validate_password_for_user(None)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, label="What it is for")
