// libtrine for C++17: objects that free their handles, and exceptions for statuses.
// Each member does what the C function of its name does: see trine.h. Making and destroying
// a Team, making a Layout or an Array, and every member of Team are collective.
#ifndef TRINE_HPP
#define TRINE_HPP

#include <complex>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "trine.h"

namespace trine {

using Indices = std::vector<std::int64_t>;

// A collective call throws the same Error on all ranks.
class Error : public std::runtime_error {
  public:
    explicit Error(int status) : std::runtime_error(trine_error()), status_(status) {}
    int status() const noexcept { return status_; }

  private:
    int status_;
};

namespace detail {

inline void check(int status) {
    if (status != TRINE_SUCCESS) throw Error(status);
}

template <class T> constexpr int type() {
    if constexpr (std::is_same_v<T, float>) return TRINE_FLOAT32;
    else if constexpr (std::is_same_v<T, double>) return TRINE_FLOAT64;
    else if constexpr (std::is_same_v<T, std::complex<float>>) return TRINE_COMPLEX64;
    else if constexpr (std::is_same_v<T, std::complex<double>>) return TRINE_COMPLEX128;
    else if constexpr (std::is_same_v<T, std::uint8_t>) return TRINE_UINT8;
    else {
        static_assert(std::is_integral_v<T> && std::is_signed_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                      "not one of Trine's element types");
        return sizeof(T) == 4 ? TRINE_INT32 : TRINE_INT64;
    }
}

template <int (*Free)(int *)> class Handle {
  public:
    Handle(Handle &&other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
    Handle &operator=(Handle &&other) noexcept {
        if (this != &other) {
            Free(&handle_);
            handle_ = std::exchange(other.handle_, 0);
        }
        return *this;
    }
    int handle() const noexcept { return handle_; } // for the C functions

  protected:
    Handle() = default;
    ~Handle() { Free(&handle_); }
    int handle_ = 0;
};

} // namespace detail

// Gives a container memory from trine_alloc.
template <class T> struct Allocator {
    using value_type = T;
    Allocator() = default;
    template <class U> Allocator(const Allocator<U> &) noexcept {}
    T *allocate(std::size_t n) {
        void *memory;
        if (n > SIZE_MAX / sizeof(T) || trine_alloc(n * sizeof(T), &memory) != TRINE_SUCCESS) throw std::bad_alloc();
        return static_cast<T *>(memory);
    }
    void deallocate(T *memory, std::size_t) noexcept { trine_free(memory); }
    template <class U> bool operator==(const Allocator<U> &) const noexcept { return true; }
    template <class U> bool operator!=(const Allocator<U> &) const noexcept { return false; }
};

template <class T> class Array;

// Destroy a Team before MPI_Finalize.
class Team : public detail::Handle<trine_team_free> {
  public:
    explicit Team(MPI_Comm comm) { detail::check(trine_team_create(comm, &handle_)); }

    template <class T> void redistribute(Array<T> &target, const Array<T> &source) const {
        detail::check(trine_array_redistribute(handle_, target.handle(), source.handle()));
    }
    template <class T> void transpose(Array<T> &target, const Array<T> &source, const std::vector<int> &order = {}) const {
        detail::check(trine_array_transpose(handle_, target.handle(), source.handle(), static_cast<int>(order.size()),
                                            order.empty() ? nullptr : order.data()));
    }
    template <class T> void cshift(Array<T> &target, const Array<T> &source, int axis, std::int64_t shift) const {
        detail::check(trine_array_cshift(handle_, target.handle(), source.handle(), axis, shift));
    }
    template <class T>
    void eoshift(Array<T> &target, const Array<T> &source, int axis, std::int64_t shift,
                 typename Array<T>::value_type boundary = {}) const {
        detail::check(trine_array_eoshift(handle_, target.handle(), source.handle(), axis, shift, &boundary, detail::type<T>()));
    }
    template <class T> void gather(T *whole, std::int64_t count, const Array<T> &source, int root) const {
        detail::check(trine_array_gather(handle_, whole, count, detail::type<T>(), source.handle(), root));
    }
    template <class T> void scatter(Array<T> &target, const T *whole, std::int64_t count, int root) const {
        detail::check(trine_array_scatter(handle_, target.handle(), whole, count, detail::type<T>(), root));
    }
    template <class T> void fill_shadows(Array<T> &array) const {
        detail::check(trine_array_fill_shadows(handle_, array.handle()));
    }
    template <class T> void read(Array<T> &target, const std::string &path) const {
        detail::check(trine_array_read(handle_, target.handle(), path.c_str()));
    }
    template <class T> void write(const Array<T> &source, const std::string &path) const {
        detail::check(trine_array_write(handle_, source.handle(), path.c_str()));
    }
    Indices file_shape(const std::string &path) const {
        std::int64_t shape[7];
        int axes;
        detail::check(trine_file_shape(handle_, path.c_str(), &axes, shape));
        return Indices(shape, shape + axes);
    }
};

class Layout : public detail::Handle<trine_layout_free> {
  public:
    Layout(const Team &team, const std::string &mapping, const Indices &shape) : axes_(static_cast<int>(shape.size())) {
        detail::check(trine_layout_create(team.handle(), mapping.c_str(), axes_, shape.data(), &handle_));
    }
    Layout(const Team &team, const int *descriptor, int row, int column) : axes_(2) {
        detail::check(trine_layout_from_descriptor(team.handle(), descriptor, row, column, &handle_));
    }

    Indices extents() const {
        Indices result(axes_);
        detail::check(trine_layout_extents(handle_, axes_, result.data()));
        return result;
    }
    std::int64_t count() const {
        std::int64_t result;
        detail::check(trine_layout_count(handle_, &result));
        return result;
    }
    Indices indices(int axis) const {
        Indices result(axis >= 0 && axis < axes_ ? extents()[axis] : 0);
        detail::check(trine_layout_indices(handle_, axis, 0, result.size(), result.data()));
        return result;
    }

  private:
    int axes_;
};

// An Array does not own its buffer.
template <class T> class Array : public detail::Handle<trine_array_free> {
  public:
    using value_type = T;

    // Dimensions is null, or has an extent for each axis.
    Array(const Team &team, const Layout &layout, T *data, std::int64_t count, const std::int64_t *dimensions = nullptr) {
        detail::check(trine_array_create(team.handle(), layout.handle(), data, count, detail::type<T>(), dimensions, &handle_));
    }
    template <class A>
    Array(const Team &team, const Layout &layout, std::vector<T, A> &data) : Array(team, layout, data.data(), data.size()) {}
};

} // namespace trine

#endif
