# careful.py
import signoff


async def type_the_name(block: signoff.Approval, prompt: signoff.Prompt) -> signoff.Decision:
    prompt.show(block)
    typed = await prompt.line("Type the file's name to delete it: ")
    matches = typed == prompt.original.call.args["path"]
    return signoff.Decision("approved" if matches else "rejected")


def is_deletion(block: signoff.Approval) -> bool:
    return block.call is not None and block.call.name == "delete_file"


def signoff_renderers():
    return [signoff.Renderer(signoff.Approval, ask=type_the_name, when=is_deletion)]
