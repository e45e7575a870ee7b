#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <random>

namespace npusim {

// The numbers of std::mt19937_64, a whole state's worth at a time, in loops that a compiler makes vector code of.
class Twister {
  using Engine = std::mt19937_64;
  static constexpr std::size_t size = Engine::state_size;
  static constexpr std::size_t shift = Engine::shift_size;

 public:
  // Each number's low half comes before its high half.
  using Halves = std::array<std::uint32_t, 2 * size>;

  explicit Twister(std::seed_seq& seeds) {
    Halves halves;
    seeds.generate(halves.begin(), halves.end());
    std::memcpy(state_.data(), halves.data(), sizeof(halves));
  }

  [[gnu::always_inline]] void draw(Halves& halves) {
    for (std::size_t i = 0; i < size - shift; ++i) twist(i, i + 1, i + shift);
    for (std::size_t i = size - shift; i < size - 1; ++i) twist(i, i + 1, i + shift - size);
    twist(size - 1, 0, shift - 1);
    std::array<std::uint64_t, size> numbers;
    for (std::size_t i = 0; i < size; ++i) {
      std::uint64_t bits = state_[i];
      bits ^= bits >> Engine::tempering_u & Engine::tempering_d;
      bits ^= bits << Engine::tempering_s & Engine::tempering_b;
      bits ^= bits << Engine::tempering_t & Engine::tempering_c;
      numbers[i] = bits ^ bits >> Engine::tempering_l;
    }
    std::memcpy(halves.data(), numbers.data(), sizeof(halves));
  }

 private:
  [[gnu::always_inline]] void twist(std::size_t place, std::size_t next, std::size_t far) {
    constexpr std::uint64_t low_bits = (std::uint64_t{1} << Engine::mask_bits) - 1;
    const std::uint64_t joined = (state_[place] & ~low_bits) | (state_[next] & low_bits);
    state_[place] = state_[far] ^ joined >> 1 ^ (-(joined & 1) & Engine::xor_mask);
  }

  std::array<std::uint64_t, size> state_;
};

}  // namespace npusim
