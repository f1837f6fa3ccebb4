; opt -mtriple=x86_64 -passes=amdgpu-codegenprepare
