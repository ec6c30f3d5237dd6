# Turns `replcheck diff --format json` into one request a line for a tracker.
# The fingerprint is the ticket's external key. An unknown finding makes no request, so its ticket stays open.
# A finding that has been suppressed is closed, since no later diff will list it.
def body:
  [ .detail,
    (.evidence | to_entries | map("\(.key): \(.value)") | join("\n")),
    "Fix: \(.fix.summary)",
    .fix.sql // empty,
    (.fix.caution // empty | "Caution: \(.)")
  ] | join("\n\n");

(.new[] | {action: "create", key: .fingerprint, title, priority: .severity, labels: ["replcheck", .check], body: body}),
(.unchanged[] | select(.previous_severity) | {action: "update", key: .fingerprint, priority: .severity}),
(.unchanged[] | select(.suppressed_by) | {action: "close", key: .fingerprint, accepted_by: .suppressed_by}),
(.resolved[] | {action: "close", key: .fingerprint})
