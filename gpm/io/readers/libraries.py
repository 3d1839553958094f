"""GML and Pajek, which igraph reads, and graph6 and sparse6, which NetworkX reads."""

import html
import re
import tempfile
import warnings
from typing import Any

import numpy as np

from gpm.errors import InputError
from gpm.inputs.ids import clean_text
from gpm.inputs.raw import Raw, declare
from gpm.io.readers.listed import from_names, with_edges
from gpm.io.readers.networks import Network, pick
from gpm.io.readers.text import File, LineError

PAJEK_LINKS = ("arcs", "arcslist", "matrix", "edges", "edgeslist")
# In a Pajek project, each of these begins an object. All but a network have a `*Vertices` line and then values.
PAJEK_OBJECTS = ("network", "partition", "vector", "permutation", "cluster", "hierarchy")


def read_graph6(file: File, network: Network = None) -> Raw:
    """A graph on each line, in graph6, or after a colon in sparse6."""
    import networkx as nx

    lines = re.sub(">>(graph|sparse)6<<", "", file.text()).split()
    line = lines[pick([""] * len(lines), network)]
    if not re.fullmatch(":?[?-~]+", line):
        raise InputError(f"expected graph6 or sparse6, but found {line[:80]!r}")
    ids = declare(nx.readwrite.graph6.data_to_n([ord(letter) - 63 for letter in line.removeprefix(":")[:8]])[0])
    graph = (nx.from_sparse6_bytes if line.startswith(":") else nx.from_graph6_bytes)(line.encode())
    return Raw(np.array(list(graph.edges()), dtype=np.int32).reshape(-1, 2), ids, symmetric=True)


def read_gml(file: File) -> Raw:
    graph = _igraph("gml", file.text())
    return _from_igraph(graph, _attribute(graph, "label") or _attribute(graph, "id"), first=0)


def read_pajek(file: File, network: Network = None) -> Raw:
    """One network of a file or a project, with all of its relations.

    igraph takes a whole file as directed or not, so it is shown the arcs and the edges apart.
    """
    sections = _pajek_sections(file.text(), network)

    def read(undirected: bool) -> Raw:
        lines: list[str] = []
        for kind, start, body in sections:
            if kind == "vertices" or kind.startswith("edges") == undirected:
                lines += ["%"] * (start - 1 - len(lines)) + body  # Remarks keep the numbers of the lines.
        graph = _igraph("pajek", "\n".join([*lines, ""]))
        return _from_igraph(graph, _attribute(graph, "name"), first=1)

    arcs, edges = read(undirected=False), read(undirected=True)
    if not len(arcs.pairs):
        return edges
    return with_edges(arcs._replace(pairs=np.concatenate((arcs.pairs, edges.pairs))), np.asarray(edges.pairs))


def _pajek_sections(text: str, network: Network) -> list[tuple[str, int, list[str]]]:
    """The kind, the first line's number and the lines of each section of the chosen network."""
    networks: list[tuple[str, list[tuple[str, int, list[str]]]]] = []
    owner, name, body = "network", "", None  # The object that the next `*Vertices` belongs to.
    for number, line in enumerate(text.split("\n")[:-1], 1):
        if heading := re.match(r"\s*\*([A-Za-z]+)(.*)", line):
            kind, rest, body = heading[1].lower(), heading[2].strip(), None
            if kind in PAJEK_OBJECTS:
                owner, name = kind, rest.strip('"')
            elif kind == "vertices":
                if owner == "network":
                    if size := re.match(r"\d+", rest):
                        declare(int(size[0]))
                    networks.append((name, [(kind, number, body := [line])]))
                owner, name = "network", ""
            elif kind in PAJEK_LINKS and networks:
                networks[-1][1].append((kind, number, body := [f"*{kind}"]))  # Without a relation's number and name.
            elif kind != "description":
                raise LineError(number, f"{line[:80]!r} is not a section of a Pajek network")
        elif body is not None:
            if ":" in line and not body[0].lstrip().lower().startswith("*vertices"):
                line = re.sub(r"^\s*\d+:", "", line)  # The number of this edge's relation.
            body.append(line if line.strip() else "%")  # igraph would stop at a blank line, and say nothing.
    return networks[pick([name for name, _ in networks], network)][1]


def _igraph(format: str, text: str) -> Any:
    """igraph is given ASCII with character references, since it aborts the process on text that it cannot decode."""
    import igraph

    with tempfile.NamedTemporaryFile() as plain, warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        plain.write(text.encode("ascii", "xmlcharrefreplace"))  # The warnings are about attributes, which are not kept.
        plain.flush()
        try:
            return igraph.Graph.Read(plain.name, format=format)
        except igraph.InternalError as error:
            raise InputError(re.sub(r"^Error at \S+ | -- .*$", "", " ".join(str(error).split()))) from error


def _from_igraph(graph: Any, names: list[str] | None, first: int) -> Raw:
    places = np.array(graph.get_edgelist(), dtype=np.int32).reshape(-1, 2)
    raw = from_names(places, names) if names else Raw(places, declare(graph.vcount(), first))
    return raw._replace(symmetric=not graph.is_directed(), directed=graph.is_directed())


def _attribute(graph: Any, name: str) -> list[str] | None:
    """An attribute's values, if they tell the vertices apart. igraph gives numbers as floats."""
    if name not in graph.vs.attributes():
        return None
    values = graph.vs[name]
    spell = "{:.17g}".format if set(map(type, values)) == {float} else html.unescape
    names = [clean_text(spell(value)) for value in values]
    return names if len(set(names) - {"", "nan"}) == len(names) else None
