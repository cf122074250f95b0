cmake_minimum_required(VERSION 3.22)
project(last_fit CXX)
find_package(farm REQUIRED)
farm_add_plugin(last_fit last_fit.cpp)
