#!/bin/sh
# Writes the meshes in this folder. They are from Gmsh 4.8.4.
set -eu
cd "$(dirname "$0")"
mesh() {
	printf 'SetFactory("OpenCASCADE");\n%s\n' "$3" >"$1.geo"
	gmsh "-$2" -v 1 "$1.geo" -o "$1.msh"
	rm "$1.geo"
}
squares='Rectangle(1) = {0, 0, 0, 1, 1}; Rectangle(2) = {1, 0, 0, 1, 1}; Mesh.MeshSizeMax = 0.25;'
coarse='Transfinite Curve{:} = 2;'
mesh touching 2 "$squares"
mesh joined 2 "$squares BooleanFragments{Surface{:}; Delete;}{}"
mesh periodic 2 "Rectangle(1) = {0, 0, 0, 1, 1}; Periodic Curve{2} = {4} Translate{1, 0, 0}; $coarse"
mesh fin 3 "Box(1) = {0, 0, 0, 1, 1, 1}; Rectangle(20) = {1, 0, 0, 1, 1}; BooleanFragments{Volume{1}; Delete;}{Surface{20}; Delete;} $coarse"
mesh revolved 3 'Rectangle(1) = {1, 0, 0, 1, 1}; Extrude{{0, 1, 0}, {0, 0, 0}, 2*Pi}{Surface{1};} Mesh.MeshSizeMin = 1.5; Mesh.MinimumCirclePoints = 7;'
