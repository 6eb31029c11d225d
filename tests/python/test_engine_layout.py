"""The engine's layers, as docs/architecture.md gives them, and that a type's name means one thing."""

import re
from collections import defaultdict

import pytest

from support import ROOT

# What each folder of engine/ may include, besides what those may.
LAYERS = {
    "base": [],
    "model": ["base"],
    "document": ["base"],
    "solver": ["model"],
    "verifier": ["model"],
    "assignment": ["solver", "verifier", "document"],
    "disruption": ["solver"],
    "manifests": ["model", "document"],
    "catalog": ["manifests"],
    "loader": ["catalog"],
    "report": ["disruption", "document"],
    "advice": ["loader", "report"],
    "serialize": ["loader", "disruption"],
    "cluster": ["manifests"],
    "net": ["base"],
    "kube": ["cluster", "net"],
    "providers/kwok": ["cluster", "catalog"],
    "providers/aws": ["cluster", "catalog", "net"],
    "controller": ["cluster", "catalog", "disruption"],
    "simulation": ["controller", "providers/kwok", "report"],
    "programs/fetch": ["kube", "providers/aws"],
    "programs/controller": ["controller", "kube", "providers/aws", "providers/kwok"],
}
# The compiler finds a system's headers whatever a target links, so it cannot check these.
LIBRARIES = {
    "nlohmann/": "nlohmann_json::nlohmann_json",
    "Eigen/": "Eigen3::Eigen",
    "tbb/": "TBB::tbb",
    "oneapi/": "TBB::tbb",
    "yaml.h": "yaml",
    "curl/": "CURL::libcurl",
    "openssl/": "OpenSSL::Crypto",
    "pugixml": "pugixml::pugixml",
    "toml++/": "tomlplusplus::tomlplusplus",
    "CLI/": "CLI11::CLI11",
    "httplib": "PkgConfig::HTTPLIB",
    "prometheus/": "PkgConfig::PROMETHEUS",
}
ENGINE = ROOT / "engine"
SOURCES = {str(path.relative_to(ENGINE)): path.read_text() for path in ENGINE.rglob("*.[ch]pp")}


def layer_of(path):
    return next((layer for layer in LAYERS if path.startswith(f"{layer}/") and ".." not in path), None)


def reach_of(layer):
    return {layer}.union(*map(reach_of, LAYERS[layer]))


def links_of(layer):
    call = f"program({layer.removeprefix('programs/')}" if layer.startswith("programs/") else f"layer({layer}"
    return re.search(rf"{re.escape(call)}\b([^)]*)", (ENGINE / "CMakeLists.txt").read_text())[1].split()


def wrong_includes(path, text):
    layer = layer_of(path)
    if layer is None:
        return ["it is in no layer"]
    wrong = []
    for header in re.findall(r'^\s*#\s*include\s*"(.+)"', text, re.MULTILINE):
        is_private = layer != "solver" and re.match(r"solver/.+/", header)
        is_generated = re.fullmatch(r"\w+\.inc", header)
        if not is_generated and (is_private or layer_of(header) not in reach_of(layer)):
            wrong.append(header)
    for header in re.findall(r"^\s*#\s*include\s*<(.+)>", text, re.MULTILINE):
        library = next((name for start, name in LIBRARIES.items() if header.startswith(start)), None)
        if layer_of(header) or (library and library not in links_of(layer)):
            wrong.append(header)
    return wrong


def test_no_include_goes_against_the_layers():
    assert {layer_of(path) for path in SOURCES} == set(LAYERS)
    assert {path: wrong for path, text in SOURCES.items() if (wrong := wrong_includes(path, text))} == {}


@pytest.mark.parametrize("layer", LAYERS)
def test_the_build_links_no_layer_that_may_not_be_included(layer):
    assert set(links_of(layer)) & set(LAYERS) <= reach_of(layer)


@pytest.mark.parametrize(
    ("path", "include"),
    [
        ("model/pod.hpp", '"solver/solve.hpp"'),
        ("verifier/verifier.cpp", '"solver/placer.hpp"'),
        ("controller/controller.cpp", '"solver/compile/compiled.hpp"'),
        ("loader/load.cpp", '"providers/aws/api/client.hpp"'),
        ("net/transfer.cpp", '"base/../model/pod.hpp"'),
        ("base/text.cpp", "<model/pod.hpp>"),
        ("solver/solve.cpp", "<nlohmann/json.hpp>"),
        ("world/cache.cpp", '"base/text.hpp"'),
    ],
)
def test_a_wrong_include_is_found(path, include):
    assert wrong_includes(path, f"#include {include}\n")


def test_no_two_types_share_a_name():
    keyword = r"^\s*(?:template <[^>]*> )?(?:struct|class|enum class) "
    definition = keyword + r"(?:\w+::)*([A-Z]\w+)(?: final)?(?: : [^{;]*)? \{"
    files = defaultdict(list)
    for path, text in SOURCES.items():
        for name in re.findall(definition, text, re.MULTILINE):
            files[name].append(path)
    # These two mean the same in each class that has one.
    assert {name for name, paths in files.items() if len(paths) > 1} == {"Iterator", "Cause"}
