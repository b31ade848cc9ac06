# Follows the data blocks $mthca and $mlx4, whose lines are a row, our instructions and the peer's.
set terminal svg size 900,540 font "sans-serif,13" background "white" noenhanced
set multiplot layout 1,2 title "Host instructions for each request or completion (fewer is better)"
set style fill solid noborder
set border 3
set tics nomirror
set ytics scale 0
set xrange [0:300]
set yrange [|$mthca| - 0.4:-0.6]
set key below

bars(block, column, shift, colour, name) = sprintf( \
  "%s using (column(%d) / 2):($0 + %f):(column(%d) / 2):(0.19) with boxxyerror lc '%s' title '%s', " . \
  "'' using %d:($0 + %f):(sprintf('%%.0f', column(%d))) with labels left font ',11' offset 0.3,0 notitle", \
  block, column, shift, column, colour, name, column, shift, column)
row_names(block) = block . " using (0):0:ytic(1) with dots lc 'black' notitle"
panel(block, peer) = "plot " . row_names(block) . ", " . \
  bars(block, 2, -0.2, "#1f6fb2", "barehca") . ", " . bars(block, 3, 0.2, "#b8b8b8", peer)

set title "InfiniHost III (mthca)"
eval panel("$mthca", "libmthca")
set title "ConnectX-3 (mlx4)"
eval panel("$mlx4", "libmlx4")
unset multiplot
