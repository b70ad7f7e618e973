"""The Python source that starts the bot under test."""

# Points discord.py at the fake server, blocks every other host, then runs the bot's module.
LAUNCHER_SOURCE = """
import runpy, sys, discord, yarl
def block_remote_hosts(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = args[0]
    elif event in ("socket.connect", "socket.sendto", "socket.sendmsg") and isinstance(args[1], tuple):
        host = args[1][0]  # a numeric address skips the lookup
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost", None):
        raise OSError(f"only loopback is allowed, not {host}")
sys.addaudithook(block_remote_hosts)
port, module = sys.argv[1:3]
discord.http.Route.BASE = f"http://127.0.0.1:{port}/api/v10"
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(f"ws://127.0.0.1:{port}/gateway")
sys.argv = sys.argv[2:]
runpy.run_module(module, run_name="__main__", alter_sys=True)
"""
