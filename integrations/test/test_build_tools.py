import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from machine import paths_of

NINJA = """
builddir = out
rule wait
  command = sleep $seconds && touch $out
build a: wait
  seconds = 0.3
build slow: wait
  seconds = 1.2
build app app.map: wait a slow
  seconds = 0.3
"""


def test_ninja_targets_are_phases_and_one_holds_the_build_up(machine):
    machine.write("build.ninja", NINJA)
    phases = paths_of(machine.record("runmeter phase build -- ninja -j2; sleep 0.3"))
    seconds = {path.removeprefix("build / ninja / "): phase["duration_s"] for path, phase in phases.items()}
    wanted = {"build": 1.5, "build / ninja": 1.5, "a": 0.3, "slow": 1.2, "app": 0.3, "waiting for slow": 0.9}
    assert seconds == pytest.approx(wanted, abs=0.25)
    assert phases["build / ninja / app"]["from_s"] == pytest.approx(1.2, abs=0.25)

    again = paths_of(machine.record("rm a; ninja"))
    assert {"ninja / a", "ninja / app"} < set(again)
    assert "ninja / slow" not in again


def test_ninja_is_seen_from_a_whole_job(machine):
    machine.write("build.ninja", NINJA)
    machine.run("sh", "-ec", "runmeter start --dedicated; ninja -j2; runmeter stop")
    assert "ninja / waiting for slow" in paths_of(machine.show())


@pytest.fixture
def compiling(machine):
    for name in "abc":
        machine.write(f"{name}.c", f"int {name}(void) {{ return 1; }}\n")
    return machine


def test_ccache_counts_this_job_alone(compiling):
    compiling.run("ccache", "cc", "-c", "a.c")
    report = compiling.record("for f in a a b; do ccache cc -c $f.c; done; env -u CCACHE_STATSLOG ccache cc -c c.c")
    statistics = dict(line.split() for line in compiling.run("ccache", "--print-stats").stdout.splitlines())
    [cache] = report["caches"]
    assert (cache["name"], cache["hits"], cache["misses"]) == ("ccache", 2, 1)
    assert cache["stored_bytes"] == int(statistics["cache_size_kibibyte"]) * 1024 > 0
    assert compiling.record("true")["caches"] == []


def test_a_users_own_ccache_log_is_kept(compiling):
    log = compiling.folder / "own.log"
    assert compiling.record("ccache cc -c a.c", CCACHE_STATSLOG=str(log))["caches"][0]["misses"] == 1
    compiling.run("ccache", "--set-config", f"stats_log={log}")
    assert compiling.record("ccache cc -c b.c")["caches"][0]["misses"] == 1
    assert log.read_text().split().count("cache_miss") == 2


def test_ccache_outlives_the_recording(compiling):
    log = compiling.run("runmeter", "run", "--", "printenv", "CCACHE_STATSLOG").stdout.strip()
    assert compiling.run("ccache", "cc", "-c", "a.c", CCACHE_STATSLOG=log).stderr == ""


DERIVATIONS = """
{ source ? null }:
let
  make = name: script: derivation {
    inherit name; system = builtins.currentSystem; builder = "/bin/sh"; PATH = "/usr/bin:/bin"; args = [ "-ec" script ];
  };
  count = builtins.foldl' (sum: n: sum + n) 0 (builtins.genList (n: n) 50000);
in rec {
  lib = make "lib" "head -c 300000 /dev/zero >$out";
  app = make "app" "echo compiling ${toString count}; sleep 0.3; cat ${lib} ${builtins.fetchurl source} >$out";
  bad = make "bad" "echo no such header; exit 1";
}
"""


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def nix(machine):
    """A store of its own, and a cache on loopback that has `lib` and lacks `app`."""
    folder = machine.folder
    machine.write("default.nix", DERIVATIONS)
    machine.write("source.txt", "x" * 5000)
    machine.write("cache/nix-cache-info", f"StoreDir: {folder}/store\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        machine.url = f"http://127.0.0.1:{server.server_port}"
        settings = [f"substituters = {machine.url}/cache", "sandbox = false", "require-sigs = false"]
        settings += ["build-users-group =", "experimental-features = nix-command"]
        machine.environment |= {
            f"NIX_{kind.upper()}_DIR": f"{folder}/{kind}" for kind in ("store", "state", "log", "conf")
        }
        machine.environment["NIX_CONFIG"] = "\n".join(settings)
        machine.lib = machine.run("nix-build", "-A", "lib", "--no-out-link", "--no-substitute").stdout.strip()
        yield machine
        server.shutdown()
    machine.run("chmod", "-R", "u+w", ".")


def test_nix_explains_its_time(nix):
    upload = nix.record(f"runmeter nix -- nix copy --to file://$PWD/cache {nix.lib}")
    assert (upload["caches"][0]["misses"], upload["caches"][0]["sent_bytes"] != 0) == (1, True)
    assert any(phase["name"] == "upload lib" for phase in upload["phases"])
    nix.run("nix-store", "--delete", nix.lib)

    command = ["nix-build", "-A", "app", "--argstr", "source", f"{nix.url}/source.txt"]
    ran = nix.run("runmeter", "run", "--quiet", "--", "runmeter", "nix", "--", *command)
    assert ran.stdout == f"{(nix.folder / 'result').resolve()}\n"
    assert "compiling 1249975000\n" in ran.stderr
    assert "@nix" not in ran.stderr
    report = nix.show()
    phases = {path.removeprefix("nix-build / "): phase for path, phase in paths_of(report).items()}
    assert phases[f"evaluate / fetch {nix.url}/source.txt"]["bytes"] == 5000
    assert phases["substitute / copy lib"]["bytes"] == pytest.approx(300_000, abs=65_536)
    assert phases["build app"]["duration_s"] > 0.25
    [cache] = report["caches"]
    assert (cache["name"], cache["hits"], cache["misses"]) == (f"{nix.url}/cache", 1, 1)
    assert 0 < cache["received_bytes"] < 300_000
    assert cache["mean_latency_s"] > 0


def test_nix_counts_its_evaluation(nix):
    own = nix.record(f"runmeter nix -- nix build -f . app --argstr source {nix.url}/source.txt")["own_series"]
    assert own["nix.function_calls"]["total"] > 100_000
    assert min(own[f"nix.{name}"]["total"] for name in ("thunks", "allocated_bytes", "evaluation_cpu_ms")) > 0
    assert own["nix.evaluation_peak_bytes"]["peak"] > 5_000_000


@pytest.mark.parametrize("command", [["nix-build", "-A", "bad"], ["nix", "build", "-f", ".", "bad"]])
def test_a_failed_nix_build_keeps_its_status_and_shows_why(nix, command):
    plain = nix.run("runmeter", "nix", "--", *command, check=False)
    recorded = nix.run("runmeter", "run", "--quiet", "--", "runmeter", "nix", "--", *command, check=False)
    assert recorded.returncode == plain.returncode != 0
    assert recorded.stderr.count("no such header") == plain.stderr.count("no such header") == 1
