"""Every mutant that mutmut's operators make of one file."""

from __future__ import annotations

import collections
import hashlib
import itertools
from collections.abc import Mapping

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import CodeRange, MetadataWrapper, WhitespaceInclusivePositionProvider
from mutmut.mutation.mutators import mutation_operators

from .mutants import Mutant

# Changes of case would triple each string's share of a draw. A `match` spans indented blocks.
_UNUSED_OPERATORS = {"string.lower", "string.upper", "match"}
_CHATTER = {"LOG.debug", "LOG.info", "log_deprecation", "warnings.warn"}
_STATEMENTS = (cst.BaseSmallStatement, cst.BaseCompoundStatement, cst.ExceptHandler)


def mutants_of(file: str, text: str) -> list[Mutant]:
    wrapper = MetadataWrapper(cst.parse_module(text), unsafe_skip_copy=True)
    ranges = wrapper.resolve(WhitespaceInclusivePositionProvider)
    visitor = _Visitor(file, text, wrapper.module, ranges)
    wrapper.module.visit(visitor)
    return visitor.mutants


class _Visitor(cst.CSTVisitor):
    def __init__(
        self, file: str, text: str, module: cst.Module, ranges: Mapping[cst.CSTNode, CodeRange]
    ) -> None:
        self.mutants: list[Mutant] = []
        self._file, self._module, self._ranges = file, module, ranges
        self._lines = text.split("\n")
        self._offsets = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]
        self._path: list[cst.CSTNode] = []
        self._seen: collections.Counter[str] = collections.Counter()

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._path.append(node)
        if isinstance(node, cst.Annotation | cst.Decorator) or _assigned(node).startswith("__"):
            return False
        if isinstance(node, cst.Call) and get_full_name_for_node(node.func) in _CHATTER:
            return False
        for kind, name, operator in mutation_operators:
            if isinstance(node, kind) and name not in _UNUSED_OPERATORS:
                self.mutants += [self._mutant(node, changed) for changed in operator(node)]
        return True

    def on_leave(self, original_node: cst.CSTNode) -> None:
        self._path.pop()

    def _mutant(self, node: cst.CSTNode, changed: cst.CSTNode) -> Mutant:
        statement = next(n for n in reversed(self._path) if isinstance(n, _STATEMENTS))
        first, last = self._heading(statement)
        names = [n.name.value for n in self._path if isinstance(n, cst.ClassDef | cst.FunctionDef)]
        function = next((n for n in self._path if isinstance(n, cst.FunctionDef)), None)
        if function is None:
            names.append(_assigned(statement))
        body = self._ranges[function.body] if function else None
        is_indented = function is not None and isinstance(function.body, cst.IndentedBlock)
        span, replacement = self._ranges[node], self._module.code_for_node(changed)
        place = f"{self._file}:{'.'.join(filter(None, names))}"
        key = " ".join([place, *self._lines[first - 1 : last], replacement])
        key = "".join(key.split())
        self._seen[key] += 1
        digest = hashlib.sha256(f"{key} {self._seen[key]}".encode()).hexdigest()[:6]
        return Mutant(
            id=f"{place}:{digest}",
            file=self._file,
            start=self._offsets[span.start.line - 1] + span.start.column,
            end=self._offsets[span.end.line - 1] + span.end.column,
            replacement=replacement,
            first_line=first,
            last_line=last,
            body_start=body.start.line + is_indented if body else 0,
            body_end=body.end.line - 1 if body else 0,
            is_in_body=function is not None and function.body in self._path,
        )

    def _heading(self, statement: cst.CSTNode) -> tuple[int, int]:
        span = self._ranges[statement]
        if isinstance(statement, cst.BaseSmallStatement):
            return span.start.line, span.end.line
        blank = len(getattr(statement, "leading_lines", ()))
        body = self._ranges.get(getattr(statement, "body", statement), span)
        return span.start.line + blank, max(body.start.line, span.start.line + blank)


def _assigned(node: cst.CSTNode) -> str:
    target = node.targets[0] if isinstance(node, cst.Assign) else node
    if isinstance(target, cst.AssignTarget | cst.AnnAssign) and isinstance(target.target, cst.Name):
        return target.target.value
    return ""
