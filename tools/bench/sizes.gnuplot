# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
data = 'build/bench-sizes.tsv'
set terminal svg size 900,380 font 'sans,13' background 'white'
set output 'Documentation/performance.svg'
set multiplot layout 1,2 title "Lab timings inside emulated guests, MTU 9000: not a card's speed"

set logscale xy
set xlabel 'Message size'
set xtics ('16 B' 16, '256 B' 256, '4 KiB' 4096, '64 KiB' 65536, '1 MiB' 1048576) nomirror
set xrange [8:2097152]
set ytics nomirror
set border 3
set grid linecolor '#dddddd' dashtype solid
set key top left reverse Left
set style data linespoints
set linetype 1 linecolor '#0072b2' linewidth 2 pointtype 7 pointsize 0.6
set linetype 2 linecolor '#d55e00' linewidth 2 pointtype 5 pointsize 0.6

set ylabel 'Send latency (microseconds)'
plot data using 1:2 title 'Emulated T3', data using 1:4 title 'siw'
set ylabel 'Write bandwidth (MiB/s)'
plot data using 1:3 title 'Emulated T3', data using 1:5 title 'siw'
unset multiplot
