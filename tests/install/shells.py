"""Asks real shells what they make of a line and a Tab."""
import os
import pty
import select
import shlex
import subprocess


def type_into(words, keys, folder):
    """What the shell prints on a terminal, until it exits."""
    ours, theirs = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "dumb", "PS1": "ready> "}
    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder, env=environment,
                          start_new_session=True) as shell:
        os.close(theirs)
        shown = b""
        try:
            for turn, line in enumerate(keys, 1):
                # Keys typed before the prompt would go to the terminal's own line editor.
                while shown.count(b"\nturn:") < turn - 1 or b"ready> " not in shown.rpartition(b"\nturn:")[2]:
                    shown += read(ours, shown)
                os.write(ours, line.encode() + b"\n")
            while shown.count(b"\nturn:") < len(keys) or not shown.endswith(b"ready> "):
                shown += read(ours, shown)
        finally:
            shell.kill()
            os.close(ours)
    return shown.decode()


def read(terminal, shown):
    if not select.select([terminal], [], [], 60)[0]:
        raise TimeoutError(shown.decode())
    return os.read(terminal, 1 << 16)


def complete_on_terminal(words, set_up, lines, folder):
    """Each line is then run, by a function that prints its words."""
    echo = "unweave() { local IFS='|'; printf '\\nturn:%s\\n' \"$*\"; }; unweave"
    shown = type_into(words, [f"{set_up}; {echo}", *(f"unweave {line}\t" for line in lines)], folder)
    return [part.splitlines()[0].split("|") for part in shown.split("\nturn:")[2:]]


def bash(share, lines, folder):
    script = shlex.quote(f"{share}/bash-completion/completions/unweave")
    return complete_on_terminal(["bash", "--norc", "--noprofile", "-i"], f". {script}", lines, folder)


def zsh(share, lines, folder):
    """The package's file is in a folder where Debian's zsh looks by itself."""
    functions = shlex.quote(f"{share}/zsh/site-functions")
    set_up = f"unset zle_bracketed_paste; fpath=({functions} $fpath); autoload compinit; compinit -u -D"
    return complete_on_terminal(["zsh", "-f", "-i"], set_up, lines, folder)


def fish(share, lines, folder):
    """fish lists its offers, best first. A Tab would put the first in place of the last word."""
    script = "source $argv[1]; function unweave; end; for line in $argv[2..]; complete -C \"unweave $line\"; echo; end"
    done = subprocess.run(["fish", "--no-config", "-c", script, f"{share}/fish/vendor_completions.d/unweave.fish",
                           *lines], cwd=folder, env={"PATH": os.environ["PATH"], "HOME": str(folder)},
                          capture_output=True, text=True, check=True, timeout=60)
    answers = [[]]
    for offer in done.stdout.splitlines():
        if offer:
            answers[-1].append(offer.partition("\t")[0])
        else:
            answers.append([])
    return [line.split(" ")[:-1] + (offers[:1] or line.split(" ")[-1:]) for line, offers in zip(lines, answers)]
