"""Uses an installed probewire as an ordinary user would."""
import json
import os

from harness import run

BUILD_LIMIT_S = 1800
NOBODY = 65534


def as_user(prefix, *command, **keywords):
    user = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.getuid() == 0 else {}
    environment = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
    return run(*command, env=environment, **user, **keywords).stdout


def answer(prefix, *words):
    return json.loads(as_user(prefix, "probewire", *words))
