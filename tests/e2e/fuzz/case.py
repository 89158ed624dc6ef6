"""A graph with its inputs, in a form that can be cut down."""

import re
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.graph_text import GraphText

NAME = re.compile(r"%\w+")


@dataclass(frozen=True)
class Case:
    # The first two go from a value's name to its text: a parameter's type and attributes, or an op.
    parameters: dict
    ops: dict
    results: tuple
    # For each tensor, its type and the oracle's value.
    types: dict
    values: dict
    # For the parameters that nothing reads but through a mask: where it is false.
    covered: dict

    @property
    def inputs(self):
        return [self.values[name] for name in self.parameters]

    @property
    def text(self):
        parameters = ", ".join(f"{name}: {text}" for name, text in self.parameters.items())
        types = ", ".join(self.types[name] for name in self.results)
        body = "".join(f"  {name} = {text}\n" for name, text in self.ops.items())
        end = f"return {', '.join(self.results)} : {types}"
        return f"func.func @main({parameters}) -> ({types}) {{\n{body}  {end}\n}}\n"

    def pruned(self):
        """Without what no result needs."""
        needed = set(self.results)
        for name, text in reversed(self.ops.items()):
            needed.update(NAME.findall(text) if name in needed else ())
        parameters, ops = (
            {name: text for name, text in table.items() if name in needed}
            for table in (self.parameters, self.ops)
        )
        return replace(self, parameters=parameters, ops=ops)

    def with_results(self, *names):
        return replace(self, results=names).pruned()

    def with_input(self, name, array):
        """The tensor becomes a parameter of its own type, which holds `array`."""
        like = GraphText()
        like.argument(array)
        attributes = re.search(r" \{.*\}|$", like.arguments[0]).group()
        return replace(
            self,
            parameters=self.parameters | {name: self.types[name] + attributes},
            ops={other: text for other, text in self.ops.items() if other != name},
            values=self.values | {name: array},
        ).pruned()

    def refilled(self, fill):
        """The inputs, with `fill(shape, dtype)` in the place of all that their masks cover."""
        copies = {name: self.values[name].copy("K") for name in self.parameters}
        for name in self.covered.keys() & copies.keys():
            data = np.ma.getdata(copies[name])
            np.copyto(data, fill(data.shape, data.dtype), where=self.covered[name])
        return list(copies.values())
