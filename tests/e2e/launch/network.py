"""Faults in the private cluster's network."""

import subprocess
from contextlib import contextmanager


def on_host(host, *command):
    return [*(["ip", "netns", "exec", host] if host != "head" else []), *map(str, command)]


@contextmanager
def cable_cut(node):
    subprocess.run(["ip", "link", "set", f"v{node}", "down"], check=True)
    try:
        yield
    finally:
        subprocess.run(["ip", "link", "set", f"v{node}", "up"], check=True)
        for host in "head", f"node{node}":
            subprocess.run(on_host(host, "ip", "neighbour", "flush", "all"), check=True)


@contextmanager
def packets_filtered(host, rule):
    """Applies an nftables rule to what reaches the host."""
    table = f"table inet test {{ chain input {{ type filter hook input priority 0; {rule}; }}; }}\n"
    subprocess.run(on_host(host, "nft", "-f", "-"), input=table, text=True, check=True)
    try:
        yield
    finally:
        subprocess.run(on_host(host, "nft", "delete", "table", "inet", "test"), check=True)
