// A 2x1 plate: triangles on the left, quadrilaterals on the right.
Point(1) = {0, 0, 0, 0.6}; Point(2) = {1, 0, 0, 0.6}; Point(3) = {2, 0, 0, 0.6};
Point(4) = {2, 1, 0, 0.6}; Point(5) = {1, 1, 0, 0.6}; Point(6) = {0, 1, 0, 0.6};
Point(7) = {5, 5, 0, 0.6}; // in no surface
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 5};
Line(5) = {5, 6}; Line(6) = {6, 1}; Line(7) = {2, 5};
Curve Loop(1) = {1, 7, 5, 6}; Plane Surface(1) = {1};
Curve Loop(2) = {2, 3, 4, -7}; Plane Surface(2) = {2};
Transfinite Curve{1:7} = 3; Transfinite Surface{2}; Recombine Surface{2};
Periodic Curve{3} = {-6} Translate{2, 0, 0};

// Number 1 is used in three dimensions, most elements are in two groups, and a minus
// sign turns a curve over. The top is in no group.
Physical Point("corner", 1) = {1};
Physical Point("stray", 2) = {7};
Physical Curve("left edge", 1) = {6};
Physical Curve("ends", 2) = {-6, 3};
Physical Curve(3) = {1, 2};
Physical Surface("plate", 1) = {1, 2};
Physical Surface("right half", 2) = {2};
