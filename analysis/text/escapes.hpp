#pragma once

#include <string>
#include <string_view>

// Any text, written so that a format shows it as text, on one line.
namespace farm::analysis {

std::string for_terminal(std::string_view text);
std::string for_markdown(std::string_view text);
std::string for_latex(std::string_view text);

}  // namespace farm::analysis
