from __future__ import annotations

import html
import os
from pathlib import Path
from typing import Any

from metaflow.cards import MetaflowCard


class JobPageCard(MetaflowCard):
    type = "runmeter"

    def render(self, task: Any) -> str:
        # A card is rendered by a child of the task, which so inherits these.
        page = os.environ.get("RUNMETER_CARD")
        if page:
            return Path(page).read_text(encoding="utf-8")
        reason = os.environ.get("RUNMETER_CARD_PROBLEM", "the step has no @record")
        return f"<!doctype html><p>This task was not recorded: {html.escape(reason)}.</p>"


CARDS = [JobPageCard]
