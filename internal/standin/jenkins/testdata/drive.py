"""Drive the stand-in with python-jenkins. Arguments: URL, user, token."""

import contextlib
import sys

import jenkins

JOB = "team/sub/tests"


def expect(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


def browse(server: jenkins.Jenkins) -> None:
    names = [job["fullname"] for job in server.get_all_jobs()]
    expect(names, ["team", "team/sub", JOB])
    expect(server.get_job_name("team/missing"), None)
    expect(server.get_job_info(JOB)["nextBuildNumber"], 1)


def queue_and_cancel(server: jenkins.Jenkins) -> None:
    item = server.build_job(JOB, {"SUITE": "slow"})
    expect([queued["id"] for queued in server.get_queue_info()], [item])
    expect(server.get_queue_item(item)["task"]["name"], "tests")
    # Jenkins answers 204. Version 1.4 of the library takes any answer without
    # a Content-Length for a failure, and a 204 must not have one.
    with contextlib.suppress(jenkins.EmptyResponseException):
        server.cancel_queue(item)
    expect(server.get_queue_item(item)["cancelled"], True)


def build_and_stop(server: jenkins.Jenkins) -> None:
    item = server.build_job(JOB, {"SUITE": "a b&c", "FAST": "True", "delay": "0sec"})
    number = server.get_queue_item(item)["executable"]["number"]
    build = server.get_build_info(JOB, number)
    expect((build["building"], build["result"], build["queueId"]), (True, None, item))
    values = {
        parameter["name"]: parameter["value"]
        for action in build["actions"]
        for parameter in action.get("parameters", [])
    }
    expect(values, {"SUITE": "a b&c", "FAST": True})
    server.stop_build(JOB, number)
    expect(server.get_build_info(JOB, number)["result"], "ABORTED")
    log = server.get_build_console_output(JOB, number)
    expect(log.splitlines()[-1], "Finished: ABORTED")


def main(url: str, user: str, token: str) -> None:
    server = jenkins.Jenkins(url, user, token, timeout=30)
    browse(server)
    queue_and_cancel(server)
    build_and_stop(server)


if __name__ == "__main__":
    main(*sys.argv[1:])
