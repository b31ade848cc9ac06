# What tools/cost-page makes of the list that tools/cost --json prints.

def tenths: . * 10 | round | "\(. / 10 | floor).\(. % 10)";
def line: "| " + join(" | ") + " |";
def head: line, (["---"] + [.[1:][] | "--:"] | line);

def rows($family): [.[] | select(.family == $family) | .row][];
def figures($family; $row): first(.[] | select(.family == $family and .row == $row)) // null;

def beside_peer:
  "\(.ours_insn | tenths) / \(.ours_ns | tenths)",
  "\(.peer_insn | round) / \(.peer_ns | tenths)",
  "**\(.peer_insn / .ours_insn | tenths)** / \(.peer_ns / .ours_ns | tenths)";

def requests:
  (["Instructions / ns", "mthca", "libmthca", "Gain", "mlx4", "libmlx4", "Gain", "Tavor", "libmthca", "Gain"] | head),
  (rows("mthca") as $row | [$row, (figures("mthca", "mlx4", "tavor"; $row) | beside_peer)] | line);

def counts($suffix):
  (["Instructions", "mthca", "mlx4", "Tavor"] | head),
  (rows("mthca" + $suffix) as $row
   | [$row, (figures(("mthca", "mlx4", "tavor") + $suffix; $row) | if . then .ours_insn | tenths else "" end)] | line);

def scale: counts("-scale");
def port: counts("-ethdev");

def headline:
  (["Instructions", "barehca, Sinai", "libmthca", "barehca, ConnectX-3", "libmlx4"] | head),
  (({"WRITE x1": "Post one RDMA write", "WRITE+poll x32": "Post a write and poll its completion, 32 at a time"}
    | to_entries[]) as {key: $row, value: $meaning}
   | [$meaning, (figures("mthca", "mlx4"; $row) | .ours_insn, .peer_insn | round | tostring)] | line);

def chart:
  ("mthca", "mlx4") as $family
  | "$\($family) << END",
    (figures($family; "WRITE+poll x32", "WRITE x1", "WRITE x32", "UD SEND x32", "READ x32", "FETCH_ADD x1",
                      "general x32", "post_recv x32", "SRQ post x32", "poll send x1", "poll send x32",
                      "poll recv x32", "poll empty")
     | "\"\(.row)\" \(.ours_insn) \(.peer_insn)"),
    "END";
