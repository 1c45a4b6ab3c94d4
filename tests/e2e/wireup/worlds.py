"""What the program world.c must print."""
import json


def check_world(output, host_of_rank):
    """Checks each rank's size, sum and host-mates, and returns the reports in rank order."""
    reports = sorted((json.loads(line) for line in output.splitlines() if line.startswith("{")),
                     key=lambda report: report["rank"])
    ranks = range(len(host_of_rank))
    assert [report["rank"] for report in reports] == list(ranks), output
    for report, host in zip(reports, host_of_rank):
        assert (report["size"], report["sum"]) == (len(ranks), sum(ranks))
        assert report["mates"] == sum(1 << rank for rank in ranks if host_of_rank[rank] == host)
    return reports
