"""GraphML, GEXF and node-link JSON. Only the vertices and the edges are read, in the file's order.

The standard library parses the text. NetworkX's readers are not used: they drop nested graphs, refuse a mix of arcs and
edges, reorder the edges, and fail on attributes that are of no concern here.
"""

import json
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from gpm.errors import InputError
from gpm.inputs.raw import Raw
from gpm.io.readers.listed import Listed
from gpm.io.readers.networks import Network, pick
from gpm.io.readers.text import ASK_ENCODING, File

# The words with which GraphML and GEXF say whether edges are directed.
DIRECTED = {"directed": True, "true": True, "1": True} | dict.fromkeys(("undirected", "mutual", "false", "0"), False)
INVALID_TOKEN = 4  # Expat's code for, among other things, bytes that do not fit the encoding.


def read_xml(file: File, network: Network = None) -> Raw:
    """GraphML or GEXF. A node is a vertex at any depth of nesting, whether or not it holds others."""
    graphs: list[tuple[str, Listed, bool | None]] = []
    defaults: list[bool | None] = []  # One for each graph that is open.
    for event, tag, attributes in _elements(file):
        if tag == "graph" and event == "start":
            word = attributes.get("edgedefault") or attributes.get("defaultedgetype")
            defaults.append(DIRECTED.get(word or "", defaults[-1] if defaults else None))
            if len(defaults) == 1:
                graphs.append((attributes.get("id", ""), Listed(), defaults[0]))
        elif tag == "graph":
            defaults.pop()
        elif event == "start" and defaults:
            if tag == "node":
                graphs[-1][1].vertex(_field(attributes, tag, "id"))
            elif tag == "edge":
                directed = DIRECTED.get(attributes.get("directed") or attributes.get("type", ""), defaults[-1])
                graphs[-1][1].edge(_field(attributes, tag, "source"), _field(attributes, tag, "target"), directed)
            elif tag == "hyperedge":
                raise InputError("there is a hyperedge, and an edge here has just two ends")
    _, graph, directed = graphs[pick([name for name, _, _ in graphs], network)]
    return graph.raw(directed)


def _elements(file: File) -> Iterator[tuple[str, str, dict[str, str]]]:
    """The start and the end of each element, with its bare tag and its attributes. What is inside `data` is left out.

    XML declares its own encoding, which holds unless the user has named one.
    """
    inside_data = 0
    with file.open_bytes() if file.is_utf8 else file.open_text() as stream:
        try:
            for event, element in ElementTree.iterparse(stream, ("start", "end")):
                tag = element.tag.rpartition("}")[2]
                if tag == "data":
                    inside_data += 1 if event == "start" else -1
                elif not inside_data:
                    yield event, tag, element.attrib
                if event == "end":
                    element.clear()
        except ElementTree.ParseError as error:
            hint = f"; if it is not UTF-8, {ASK_ENCODING}" if error.code == INVALID_TOKEN else ""
            raise InputError(f"this is not whole XML: {error}{hint}") from error


def read_json(file: File) -> Raw:
    """`nodes` with `edges` or `links`, as NetworkX, D3, graphology and Cytoscape write them."""
    top = json.loads(file.text())
    data = top.get("elements", top) if isinstance(top, dict) else None
    if isinstance(data, dict) and "adjacency" in data:  # NetworkX's adjacency_data lists each node's neighbours.
        lists = zip(data["nodes"], data["adjacency"], strict=True)
        data["edges"] = [{"source": node, "target": other} for node, others in lists for other in others]
    if not isinstance(data, dict) or not isinstance(edges := data.get("edges", data.get("links")), list):
        raise InputError("expected node-link JSON: an object with a list of 'nodes' and a list of 'edges' or 'links'")
    directed = top["directed"] if isinstance(top.get("directed"), bool) else None
    nodes = [_node_id(node, place) for place, node in enumerate(data.get("nodes", ()))]
    ends = [[_hashable(_field(_unwrapped(edge), "edge", end)) for end in ("source", "target")] for edge in edges]
    if (
        nodes
        and not any(type(node) is int for node in nodes)
        and not {str(u) for pair in ends for u in pair} & {*nodes}
    ):
        ends = [[_at(nodes, end) for end in pair] for pair in ends]  # D3 and NetworkX 1 give places among the nodes.

    graph = Listed()
    for node in nodes:
        graph.vertex(node)
    for u, v in ends:
        graph.edge(u, v, directed)
    raw = graph.raw(directed)
    if nodes and len(raw.names if raw.names is not None else ()) > len(set(nodes)):
        stranger = next(end for end in list(graph.place_of)[len(set(nodes)) :])
        raise InputError(f"an edge has the end {stranger!r}, which is not among the nodes")
    return raw


def _node_id(node: Any, place: int) -> Any:
    node = _unwrapped(node)
    if isinstance(node, dict):
        node = next((node[key] for key in ("id", "key", "name") if key in node), place)
    return _hashable(node)


def _at(nodes: list[Any], end: Any) -> Any:
    return nodes[end] if type(end) is int and 0 <= end < len(nodes) else end


def _unwrapped(item: Any) -> Any:
    """Cytoscape keeps an item's fields under `data`."""
    if isinstance(item, dict) and isinstance(item.get("data"), dict) and not {"id", "source"} & item.keys():
        return item["data"]
    return item


def _hashable(value: Any) -> Any:
    """NetworkX writes a tuple as a list, and D3 may write a whole node as an edge's end."""
    if isinstance(value, dict):
        return _hashable(_field(value, "node", "id"))
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _field(item: Any, kind: str, name: str) -> Any:
    if not isinstance(item, dict) or name not in item:
        raise InputError(f"there is no {name!r} in the {kind} {str(item)[:80]}")
    return item[name]
