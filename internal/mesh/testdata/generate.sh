#!/bin/sh
# Makes the meshes here again. They were made by Gmsh 4.8.4.
set -eu
cd "$(dirname "$0")"
mesh() {
	out=$1
	shift
	gmsh -v 2 "$@" -o "$out.msh"
}
for v in 22 41; do
	mesh "plate$v" plate.geo -2 -format "msh$v"
	mesh "plate$v-binary" plate.geo -2 -format "msh$v" -bin -save_parametric
	mesh "plate$v-parametric" plate.geo -2 -format "msh$v" -save_parametric
	mesh "plate$v-parts" plate.geo -2 -format "msh$v" -part 3 -part_ghosts
	mesh "plate$v-all" plate.geo -2 -format "msh$v" -save_all
done
mesh plate41-parts-binary plate.geo -2 -bin -part 3 -part_ghosts
mesh split plate.geo -2 -part 2 -part_split -part_ghosts
rm split_2.msh
mesh order2 plate.geo -2 -order 2 -format msh22
mesh tetrahedra block.geo -3 -part 2
mesh prisms block.geo -3 -setnumber layers 1
mesh hexahedra block.geo -3 -setnumber layers 2 -format msh22 -bin
mesh ungrouped block.geo -3 -setnumber groups 0
mesh unmeshed unmeshed.geo -3
