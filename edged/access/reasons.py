"""The reasons that the daemon gives: what the person at the door is told, and what an administrator is."""

REASONS: dict[str, tuple[str, str]] = {
    "granted": ("Welcome.", "the person was recognised and a rule let them in"),
    "opened_by_admin": ("Welcome.", "an administrator opened the door"),
    "no_match": ("Not recognised.", "it matched nobody closely enough for the door's risk"),
    "mismatch": ("Not recognised. Start again.", "the traits shown did not belong to one person"),
    "ambiguous": ("Not recognised. Try again.", "it matched more than one person"),
    "next_trait": ("Now show your {next}.", "the door's rule asks for another trait as well"),
    "wrong_trait": ("Use another reader.", "that trait is not part of the person's rule at this door"),
    "wait": ("Wait a moment, then try again.", "repeated failures had slowed the reader"),
    "stale": ("Try again.", "the picture was over 2 s old when its verdict was ready"),
    "enrolling": ("Enrolling.", "the reader took it for an enrolment"),
    "rebuilding": ("Try again shortly.", "it matched nobody, but some templates were still being rebuilt"),
    "unavailable": ("This reader is out of order.", "the door's rule could not be applied"),
    "error": ("This reader is out of order.", "the daemon failed; its log has the cause"),
    "not_logged": ("This reader is out of order.", "the audit log could not be written"),
    "lockdown": ("This door is locked down.", "the door was in lock-down"),
    "suspended": ("No access.", "the person was suspended"),
    "not_yet_valid": ("No access yet.", "the person's access had not begun"),
    "expired": ("Your access has ended.", "the person's access had ended"),
    "not_allowed": ("No access at this door.", "no rule gave the person this door"),
    "outside_hours": ("No access at this time.", "it was outside the person's hours"),
    "holiday": ("No access today.", "it was a holiday"),
    "clock_untrusted": ("No access until the clock is set.", "the clock could not be trusted"),
}
FAILURES = frozenset({"no_match", "mismatch"})  # the reasons that slow a reader
