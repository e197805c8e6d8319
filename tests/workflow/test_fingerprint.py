import ast

from optgap.resources import PACKAGE
from optgap.sweep.fingerprint import _imports_in


def test_the_digest_follows_every_import_that_pythons_parser_finds():
    for source in PACKAGE.rglob("*.py"):
        parsed = set()
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                parsed |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{source} has a relative import, which is not followed"
                parsed |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        assert parsed <= set(_imports_in(source)), source
