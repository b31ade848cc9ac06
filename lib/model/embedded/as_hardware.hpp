#pragma once

#ifdef __SANITIZE_THREAD__
extern "C" {
void AnnotateIgnoreReadsBegin(const char* file, int line);
void AnnotateIgnoreReadsEnd(const char* file, int line);
void AnnotateIgnoreWritesBegin(const char* file, int line);
void AnnotateIgnoreWritesEnd(const char* file, int line);
}
#endif

namespace barehca::model::embedded {

/// Hides this thread's accesses from ThreadSanitizer while it lives. A driver orders itself against DMA
/// with barriers, as it must on silicon, and the sanitizer would take all of that for races.
struct AsHardware {
#ifdef __SANITIZE_THREAD__
  AsHardware() {
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  }
  ~AsHardware() {
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
  }
#endif
};

}  // namespace barehca::model::embedded
