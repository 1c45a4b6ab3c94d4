// An intrusive, circular, doubly linked list: joining and leaving allocate nothing.
#pragma once

namespace roster::mpi {

struct Link {
  Link* previous;
  Link* next;

  void unlink() {
    previous->next = next;
    next->previous = previous;
  }
};

// `Item` derives from Link. The list owns nothing and cannot move.
template <typename Item>
class List {
 public:
  List() = default;
  List(const List&) = delete;

  bool empty() const { return ends_.next == &ends_; }
  Item* front() const { return after(ends_); }  // null if empty
  Item* after(const Link& link) const {
    return link.next == &ends_ ? nullptr : static_cast<Item*>(link.next);
  }

  void push_back(Item& item) {
    Link& link = item;
    link.previous = ends_.previous;
    link.next = &ends_;
    ends_.previous->next = &link;
    ends_.previous = &link;
  }

 private:
  Link ends_{&ends_, &ends_};
};

}  // namespace roster::mpi
