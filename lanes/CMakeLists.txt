add_library(ft_lanes STATIC
    ledger/gather.cpp
    ledger/kept.cpp
    ledger/ledger.cpp
    ledger/trunk_index.cpp
    merge/attributes.cpp
    merge/clashes.cpp
    merge/glob.cpp
    merge/line_diff.cpp
    merge/merge_table.cpp
    merge/text_merge.cpp
    work/feed.cpp
    base.cpp
    cycle.cpp
    explain.cpp
    lanes.cpp
    live.cpp
    read_syntax.cpp
    reads.cpp
    rebase.cpp
    repeats.cpp
    ticket.cpp
    writer.cpp
)
target_link_libraries(ft_lanes PUBLIC ft_notes)
