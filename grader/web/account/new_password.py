"""Reads a new password from its two boxes."""

from grader.errors import InputError, Message
from grader.web.pages.fields import ExactText, Form


class NewPasswordForm(Form):
    password = ExactText()
    password_again = ExactText()

    def new_password(self) -> str:
        """It is typed twice, since no mail can rescue someone from a slip of the finger."""
        if self.password.data != self.password_again.data:
            raise InputError({"password_again": Message("The two passwords differ.")})
        return str(self.password.data)
