namespace geo {
constexpr int corners = 8;
enum class Side { left = 3 };
struct Point { double x, y; Point(double v) : x(v), y(v) {} static int count; };
struct Owner { int n; ~Owner(); };
class Secret { int n; };
}
struct state { double a; };
