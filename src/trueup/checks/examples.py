"""Steps that the examples of many controls share."""

PRICE = "trueup remember pricing 'Pro is $20 a month' --source README.md"
NEW_PRICE = "trueup remember pricing 'Pro is $25 a month' --source README.md --replace pricing@1"
BRIEF = "trueup brief"
COMMIT = "git add -A && git commit -qm Change"
HOOK = """echo '{"session_id": "s1"}' | trueup hook claude"""
ANCHORED = (
    """echo 'pages = [{path = "plans.md", sections = [{title = "Pro", anchors = ["pricing"]}]}]'"""
    " >> .trueup/config.toml"
)


def steps(*lines: str) -> str:
    return "\n".join(lines)
