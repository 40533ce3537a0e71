// Only the first of two volumes is meshed.
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 1, 1, 1};
Box(2) = {2, 0, 0, 1, 1, 1};
Physical Volume(1) = {1, 2};
Transfinite Curve{:} = 2;
Hide {Volume{2};}
Mesh.MeshOnlyVisible = 1;
