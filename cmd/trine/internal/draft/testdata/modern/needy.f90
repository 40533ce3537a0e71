subroutine needy
  use absent
end subroutine
