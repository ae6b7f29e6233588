"""What can be told from the text of the recorder's C files, in every configuration at once."""

import re
from collections.abc import Iterator

COMMENT_OR_LITERAL = r"""/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
ATTRIBUTE = r"\b(?:__attribute__|_Alignas)\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
TOKEN = re.compile(
    f"{COMMENT_OR_LITERAL}|{ATTRIBUTE}" + r"|(\.|->|\b(?:struct|union|enum) |)(\w+)", re.DOTALL
)


def without_comments(text: str) -> str:
    """Continued lines are joined too."""
    text = re.sub(COMMENT_OR_LITERAL, lambda found: "" if found[0][0] == "/" else found[0], text, flags=re.S)
    return text.replace("\\\n", " ")


def declarations(text: str) -> Iterator[tuple[str, str]]:
    """Each declaration at file scope, with {} for its braces, and what stood in those."""
    text = re.sub(r'(?m)^\s*#.*|^extern "C" {$', "", without_comments(text))
    head, body, depth = "", "", 0
    for piece in re.findall(COMMENT_OR_LITERAL + r"|[{};]|[^{};\"']+", text):
        if piece == "}" and depth == 0:  # of extern "C"
            continue
        depth -= piece == "}"
        if depth > 0:
            body += piece
        else:
            head += piece
        depth += piece == "{"
        if depth == 0 and (piece == ";" or re.search(r"\)\s*{}$", head)):
            yield " ".join(head.split()), " ".join(body.split())
            head, body = "", ""


def private_names(text: str) -> set[str]:
    """Of a file's own functions, variables, constants and types. Any tag is given as `struct NAME`."""
    names: set[str] = set()
    for head, body in declarations(text):
        names |= {f"struct {tag}" for tag in re.findall(r"(?:struct|union|enum) (\w+) {}", head)}
        if re.search(r"enum (\w+ )?{}", head):
            names |= set(re.findall(r"(?:^|, )(\w+)", body))
        head = re.sub(r"\(\*(\w+)\)", r"\1", re.sub(ATTRIBUTE, "", head))
        while (flat := re.sub(r"\([^()]*\)|\[[^][]*\]", "@", head)) != head:
            head = flat
        declared = re.findall(r"(?<!struct )\b([a-z]\w*) ?[@,;]", re.sub(r" ?=[^,;]*", "", head))
        names |= {name for name in declared if not name.startswith("tw_") and name != "void"}
    return names


def renamed(text: str, names: set[str], suffix: str) -> str:
    """Members that are named after a dot or an arrow stay as they are."""

    def rename(token: re.Match[str]) -> str:
        is_name = token[2] is not None and token[1] not in (".", "->")
        return token[0] + (suffix if is_name and ("struct " if token[1] else "") + token[2] in names else "")

    return TOKEN.sub(rename, text)
