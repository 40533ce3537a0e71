// A 2x1x1 block of tetrahedra, or with -setnumber layers 1 of prisms and with 2 of hexahedra.
DefineConstant[layers = 0, groups = 1];
Point(1) = {0, 0, 0}; Point(2) = {2, 0, 0}; Point(3) = {2, 1, 0}; Point(4) = {0, 1, 0};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};
Curve Loop(1) = {1:4}; Plane Surface(1) = {1};
Transfinite Curve{1, 3} = 3; Transfinite Curve{2, 4} = 2; Transfinite Surface{1};
If (layers == 2)
  Recombine Surface{1};
EndIf
If (layers == 0)
  made[] = Extrude {0, 0, 1} { Surface{1}; Layers{2}; };
Else
  made[] = Extrude {0, 0, 1} { Surface{1}; Layers{2}; Recombine; };
EndIf
If (groups)
  Physical Surface("base", 1) = {1};
  Physical Volume("solid", 1) = {made[1]};
EndIf
