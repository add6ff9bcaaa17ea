"""Explains a request that RBAC forbade."""

import re

# The API server's wording, which an exception's text may have escaped.
_LACKED_RIGHT = re.compile(
    r'User \\*"([^"\\]+)\\*" cannot (\w+) resource \\*"([^"\\]+)\\*" in API group \\*"([^"\\]*)\\*"'
    r'(?: in the namespace \\*"([^"\\]+))?'
)


def explain(text: str) -> list[str]:
    """Return a line for each refusal that text quotes, with the rule that would allow it."""
    return [
        f"the user {user} was forbidden to {verb} {resource} {'in ' + namespace if namespace else 'cluster-wide'}; "
        f'its role needs {{apiGroups: ["{group}"], resources: [{resource}], verbs: [{verb}]}}'
        for user, verb, resource, group, namespace in dict.fromkeys(_LACKED_RIGHT.findall(text))
    ]
