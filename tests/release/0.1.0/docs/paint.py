# paint.py
import signoff


@signoff.ui_action(confirm=True, refusal="The user likes it as it is.")
def change_background(
    background: str, context: signoff.Context, shade: signoff.Answer[str] = "plain"
) -> str:
    """Paint the background."""
    context.data["colour"] = background
    return f"Painted it {shade} {background}."


def signoff_actions():
    return [change_background]
