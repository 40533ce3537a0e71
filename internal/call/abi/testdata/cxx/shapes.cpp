#include <complex>
#include <stdexcept>

namespace geo {
struct Point { double x, y; Point(double x, double y) : x(x), y(y) {} double sum() const; };
double Point::sum() const { return x + y; }
double area(double side) { return side * side; }
double area(const double x[3]) { return x[0] * x[1] * x[2]; }
int area(int w, int h) { return w * h; }
Point flip(Point p) { return Point(p.y, p.x); }
void grow(double &x, const double &by) { x += by; }
}
int twin(int n) { return n; }
int twin(unsigned n) { return 2 * n; }
std::complex<double> rotate(std::complex<double> z, const std::complex<float> *by) { return z * std::complex<double>(*by); }
extern "C" double root(double x) {
  if (x < -1) throw 7;
  if (x < 0) throw std::domain_error("x is negative");
  return std::sqrt(x);
}
