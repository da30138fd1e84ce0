"""Running `edged doctor`, and holding every run to its promises."""


def doctor(rig, *options):
    """The findings by check; of several for one check, the last."""
    result = rig.attempt("doctor", "--json", "--watch", 1, *options)
    lines = result.lines
    assert lines, result.err
    for line in lines:
        assert line.keys() == {"check", "status", "detail", "fix"}
        assert line["detail"]
        assert bool(line["fix"]) == (line["status"] != "ok")
    assert result.status == any(line["status"] == "fail" for line in lines)
    return {line["check"]: line for line in lines}


def failed(findings):
    return {check for check, finding in findings.items() if finding["status"] == "fail"}
