// Replaces the analytics components in Next.js layouts, which draw nothing.

const nothing = () => null;

export {
  nothing as Analytics,
  nothing as GoogleAnalytics,
  nothing as GoogleTagManager,
  nothing as inject,
  nothing as sendGAEvent,
  nothing as sendGTMEvent,
  nothing as SpeedInsights,
  nothing as track,
};
